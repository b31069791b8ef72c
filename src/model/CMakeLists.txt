tarry_module(model tarry_host tarry_format tarry_base external::xxhash)
