! Naming the parts of a Fortran program for tarry: `use tarry`, and link with -ltarry-api.
! <tarry/regions.h> says what each call does. A compiler other than the gfortran that built tarry
! needs this file compiled first; it holds no code.
module tarry
  use, intrinsic :: iso_fortran_env, only: int32, int64, real64
  implicit none
  private :: int32, int64, real64

  ! The kind of a region's handle.
  integer, parameter :: tarry_region = int64

  interface
    subroutine tarry_define(region, name)
      import
      integer(tarry_region), intent(out) :: region
      character(*), intent(in) :: name
    end subroutine
    subroutine tarry_enter(region)
      import
      integer(tarry_region), intent(in) :: region
    end subroutine
    subroutine tarry_leave(region)
      import
      integer(tarry_region), intent(in) :: region
    end subroutine
    subroutine tarry_begin(name)
      character(*), intent(in) :: name
    end subroutine
    subroutine tarry_end(name)
      character(*), intent(in) :: name
    end subroutine
    ! An empty name ends the phase.
    subroutine tarry_phase(name)
      character(*), intent(in) :: name
    end subroutine
    subroutine tarry_add_unsigned(metric, amount)
      import
      character(*), intent(in) :: metric
      integer(int64), intent(in) :: amount
    end subroutine
    subroutine tarry_pause()
    end subroutine
    subroutine tarry_resume()
    end subroutine
    logical function tarry_is_recording()
    end function
  end interface

  interface tarry_parameter
    subroutine tarry_parameter_int32(name, value)
      import
      character(*), intent(in) :: name
      integer(int32), intent(in) :: value
    end subroutine
    subroutine tarry_parameter_int(name, value)
      import
      character(*), intent(in) :: name
      integer(int64), intent(in) :: value
    end subroutine
    subroutine tarry_parameter_text(name, value)
      character(*), intent(in) :: name, value
    end subroutine
  end interface

  interface tarry_add
    subroutine tarry_add_int32(metric, amount)
      import
      character(*), intent(in) :: metric
      integer(int32), intent(in) :: amount
    end subroutine
    subroutine tarry_add_int(metric, amount)
      import
      character(*), intent(in) :: metric
      integer(int64), intent(in) :: amount
    end subroutine
    subroutine tarry_add_double(metric, amount)
      import
      character(*), intent(in) :: metric
      real(real64), intent(in) :: amount
    end subroutine
  end interface
end module
