! "K.D" marks the loop at depth D in the K-th procedure.
module work
   implicit none
   real(8) :: values(1000), grid(1000, 100)
contains
   subroutine flat(n)
      integer :: n, i
      !$omp parallel do
      do i = 1, n ! 1.1
         values(i) = values(i)/3 + i
      end do
   end subroutine

   subroutine nested(n, columns)
      integer :: n, columns, i, j
      !$omp parallel do
      do j = 1, columns ! 2.1
         do i = 1, n ! 2.2
            grid(i, j) = grid(i, j) + values(i)
         end do
      end do
   end subroutine
end module

program threads
   use work
   call flat(command_argument_count())
end program
