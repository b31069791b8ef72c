tarry_module(model tarry_format tarry_base external::xxhash)
