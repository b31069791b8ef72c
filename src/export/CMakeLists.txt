tarry_module(export tarry_report tarry_import tarry_binary tarry_model external::jansson
	external::otf2 m)
