tarry_module(import tarry_model tarry_crew tarry_filter tarry_binary tarry_format tarry_base external::otf2
	external::deflate external::iconv Threads::Threads m)
