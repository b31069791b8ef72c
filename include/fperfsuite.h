!For programs that call PerfSuite's PSF_ routines, in either form. integer PS_SUCCESS,
	PS_FAILURE parameter(PS_SUCCESS = 0, PS_FAILURE = 1)
