tarry_module(crew tarry_base)
