tarry_module(analysis tarry_model tarry_crew m)
