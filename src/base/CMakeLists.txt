tarry_module(base)
