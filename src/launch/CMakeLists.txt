tarry_module(launch tarry_format tarry_base)
