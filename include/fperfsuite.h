!/* clang-format off */
! For programs that call the PSF_ routines of PerfSuite, in either form.
      integer PS_SUCCESS, PS_FAILURE
      parameter (PS_SUCCESS = 0, PS_FAILURE = 1)
