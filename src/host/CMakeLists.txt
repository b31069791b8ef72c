tarry_module(host tarry_base)
