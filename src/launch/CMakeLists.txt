tarry_module(launch tarry_unwind tarry_format tarry_base)
