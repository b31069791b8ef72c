tarry_module(format tarry_base)
