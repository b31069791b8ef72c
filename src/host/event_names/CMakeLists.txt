tarry_optional_plugin(event_names "PAPI's presets and native event names" papi papi.h
	pfm perfmon/pfmlib.h)
