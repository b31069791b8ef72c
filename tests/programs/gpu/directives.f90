! Prints how long its OpenACC kernels took by its own clock.
program directives
  implicit none
  double precision :: values(1000) = 0
  integer(8) :: start, finish, rate
  integer :: round, i, step

  call system_clock(start, rate)
  !$acc data copy(values)
  do round = 1, 4
    !$acc parallel loop  ! line: acc
    do i = 1, size(values)
      do step = 1, 10000
        values(i) = values(i) * 0.5d0 + 1
      end do
    end do
  end do
  !$acc end data
  call system_clock(finish)
  print *, dble(finish - start) / rate
  if (values(1) /= 2) error stop
end program
