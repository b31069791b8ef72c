tarry_module(filter tarry_base)
