! Solves block-tridiagonal systems with 5 x 5 blocks, as implicit flow solvers do. Nearly all time
! is in three small routines, which the benchmark keeps from being inlined, as files of their own
! would. Prints the time of its quickest step.
module small_blocks
  implicit none
  integer, parameter :: dp = kind(1d0), m = 5
contains
  subroutine subtract_vector(a, x, y)
    real(dp), intent(in) :: a(m, m), x(m)
    real(dp), intent(inout) :: y(m)
    integer :: i
    do i = 1, m
      y(i) = y(i) - sum(a(i, :) * x)
    end do
  end subroutine

  subroutine subtract_matrix(a, b, c)
    real(dp), intent(in) :: a(m, m), b(m, m)
    real(dp), intent(inout) :: c(m, m)
    integer :: i, j
    do j = 1, m
      do i = 1, m
        c(i, j) = c(i, j) - sum(a(i, :) * b(:, j))
      end do
    end do
  end subroutine

  ! Multiplies c and r by the inverse of a, which is used up.
  subroutine eliminate(a, c, r)
    real(dp), intent(inout) :: a(m, m), c(m, m), r(m)
    real(dp) :: factor
    integer :: i, p
    do p = 1, m
      factor = 1 / a(p, p)
      a(p, p + 1:) = a(p, p + 1:) * factor
      c(p, :) = c(p, :) * factor
      r(p) = r(p) * factor
      do i = 1, m
        if (i == p) cycle
        factor = a(i, p)
        a(i, p + 1:) = a(i, p + 1:) - factor * a(p, p + 1:)
        c(i, :) = c(i, :) - factor * c(p, :)
        r(i) = r(i) - factor * r(p)
      end do
    end do
  end subroutine

  subroutine solve_line(u)
    real(dp), intent(inout) :: u(:, :)
    real(dp), dimension(m, m, size(u, 2)) :: lower, diagonal, upper
    integer :: i, j, k
    do k = 1, size(u, 2)
      do j = 1, m
        do i = 1, m
          lower(i, j, k) = -0.01_dp * u(i, k) * u(j, k) / (1 + u(1, k)**2)
          upper(i, j, k) = 0.5_dp * lower(i, j, k)
          diagonal(i, j, k) = merge(1, 0, i == j) - 1.5_dp * lower(i, j, k)
        end do
      end do
    end do
    call eliminate(diagonal(:, :, 1), upper(:, :, 1), u(:, 1))
    do k = 2, size(u, 2)
      call subtract_vector(lower(:, :, k), u(:, k - 1), u(:, k))
      call subtract_matrix(lower(:, :, k), upper(:, :, k - 1), diagonal(:, :, k))
      call eliminate(diagonal(:, :, k), upper(:, :, k), u(:, k))
    end do
    do k = size(u, 2) - 1, 1, -1
      call subtract_vector(upper(:, :, k), u(:, k + 1), u(:, k))
    end do
  end subroutine
end module

program blocks
  use small_blocks
  implicit none
  integer, parameter :: n = 32
  real(dp), allocatable :: u(:, :, :, :)
  integer(8) :: start, finish, rate, least
  integer :: step, j, k

  allocate (u(m, n, n, n))
  call random_number(u)
  least = huge(least)
  do step = 1, 20
    call system_clock(start, rate)
    do k = 1, n
      do j = 1, n
        call solve_line(u(:, :, j, k))
      end do
    end do
    call system_clock(finish)
    least = min(least, finish - start)
  end do
  print '(a, es15.8)', 'seconds ', real(least, dp) / rate
  print '(a, es15.8)', 'checksum ', sum(u)
end program
