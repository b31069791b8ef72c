tarry_module(analysis tarry_model m)
