! The module and Score-P's macros.
#include "scorep/SCOREP_User.inc"
module grid
contains
  subroutine relax(size)
    integer :: size
    SCOREP_USER_REGION_DEFINE(sweep)
    SCOREP_USER_PARAMETER_DEFINE(size_handle)
    SCOREP_USER_METRIC_LOCAL(cells)
    SCOREP_USER_METRIC_INIT(cells, "cells", "", SCOREP_USER_METRIC_TYPE_INT64, 0)
    SCOREP_USER_REGION_BEGIN(sweep, "sweep", SCOREP_USER_REGION_TYPE_LOOP)
    SCOREP_USER_PARAMETER_INT64(size_handle, "size", size)
    SCOREP_USER_METRIC_INT64(cells, size)
    SCOREP_USER_REGION_END(sweep)
  end subroutine
end module

program named
  use grid
  use tarry
  integer(tarry_region) :: step
  character(20) :: padded = "solve"
  integer :: i

  call tarry_define(step, "step")
  call tarry_phase(padded)
  do i = 1, 4
    call tarry_enter(step)
    call relax(8)
    call tarry_add("error", 0.125d0)
    call tarry_leave(step)
  end do
  call tarry_phase("")
  print *, tarry_is_recording()
end program
