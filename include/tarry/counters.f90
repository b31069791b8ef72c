! Counting events in a part of your own code, as tarry/counters.h describes. Link with
! -ltarry-counters. Compilers other than gfortran compile this file first; it makes no code.
module tarry_counters
  use, intrinsic :: iso_c_binding, only: c_ptr, c_int, c_long_long, c_double
  implicit none

  integer(c_long_long), parameter :: tarry_not_counted = ishft(1_c_long_long, 63)

  interface
    ! status is 0, or else -1.
    subroutine tarry_counters_open(events, counters, status)
      import
      character(*), intent(in) :: events
      type(c_ptr), intent(out) :: counters
      integer, intent(out) :: status
    end subroutine

    subroutine tarry_counters_error(message)
      character(*), intent(out) :: message
    end subroutine

    ! The first event has index 1.
    subroutine tarry_counters_describe(counters, index, name, coverage)
      import
      type(c_ptr), intent(in) :: counters
      integer, intent(in) :: index
      character(*), intent(out) :: name
      real(c_double), intent(out) :: coverage
    end subroutine

    subroutine tarry_counters_close(counters) bind(c)
      import
      type(c_ptr), value :: counters
    end subroutine

    integer(c_int) function tarry_counters_read(counters, counts) bind(c)
      import
      type(c_ptr), value :: counters
      integer(c_long_long), intent(out) :: counts(*)
    end function

    integer(c_int) function tarry_counters_size(counters) bind(c)
      import
      type(c_ptr), value :: counters
    end function

    integer(c_int) function tarry_counters_start(counters) bind(c)
      import
      type(c_ptr), value :: counters
    end function

    integer(c_int) function tarry_counters_stop(counters) bind(c)
      import
      type(c_ptr), value :: counters
    end function

    integer(c_int) function tarry_counters_reset(counters) bind(c)
      import
      type(c_ptr), value :: counters
    end function
  end interface
end module
