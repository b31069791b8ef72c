! Counts the faults of touching 2000 pages, with tarry's module and then as PerfSuite's users do.
program own_counts
  use tarry_counters
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fperfsuite.h'
  type(c_ptr) :: counters
  integer(c_long_long) :: counts(1)
  integer :: status
  character(20) :: name
  real(c_double) :: coverage

  call tarry_counters_open('page-faults  ', counters, status)
  status = status + tarry_counters_start(counters)
  call touch()
  status = status + tarry_counters_read(counters, counts)
  call tarry_counters_describe(counters, 1, name, coverage)
  print '(a, 1x, i0, 1x, f3.1, 1x, i0)', trim(name), counts(1), coverage, status
  call tarry_counters_close(counters)

  call PSF_hwpc_init(status)
  if (status /= PS_SUCCESS) stop 1
  call PSF_hwpc_start(status)
  call touch()
  call PSF_hwpc_stop('fortran  ', status)
  call PSF_hwpc_shutdown(status)
contains
  subroutine touch()
    integer :: page
    ! Blocks that are too small for a huge page, and are never freed.
    integer, pointer, volatile :: kept(:)
    integer :: piece
    do piece = 1, 20
      allocate (kept(100 * 1024))
      do page = 0, 99
        kept(page * 1024 + 1) = 1
      end do
    end do
  end subroutine
end program
