! "K.D" marks the loop at depth D around the place where kernel K spends its time.
module fields
   implicit none
   real(8) :: a(4096) = 1, b(4096) = 1, grid(4096, 8) = 1, total
   integer :: keys(4096) = 2
contains
   subroutine triad(n)
      integer :: n, i
      do i = 1, n ! 1.1
         a(i) = 0.5d0*a(i) + b(i)
      end do
   end subroutine

   subroutine stencil(n, columns)
      integer :: n, columns, i, j
      real(8) :: around
      do j = 2, columns ! 2.1
         do i = 2, n - 1 ! 2.2
            around = grid(i, j - 1) + grid(i, j + 1)
            grid(i, j) = 0.25d0*around + b(i)
         end do
      end do
   end subroutine

   subroutine whole_array(x, y)
      real(8) :: x(:), y(:)
      x = 0.5d0*x + y ! 3.1
   end subroutine

   subroutine project(n, columns)
      integer :: n, columns, j
      do j = 1, columns ! 4.1
         a(j) = dot(j)
      end do
   contains
      real(8) function dot(column)
         integer :: column, i
         dot = 0
         do i = 1, n ! 4.2
            dot = dot + grid(i, column)*b(i)
         end do
      end function
   end subroutine

   subroutine search(n)
      integer :: n, i
      i = 1
      do while (i < n) ! 5.1
         if (keys(i) < 0) exit
         if (keys(i) > n) stop 1
         total = total/3 + keys(i)
         i = i + 1
      end do
   end subroutine

   subroutine strided(n, step)
      integer :: n, step, i
      do i = n, 1, -step ! 6.1
         if (keys(i) == 3) cycle
         a(i) = a(i)/3 + 1
      end do
   end subroutine

   subroutine constant_count(rounds)
      integer :: rounds, round, i
      do round = 1, rounds ! 7.1
         total = a(round)
         do i = 1, 4096 ! 7.2
            ! Nothing in the machine code is on the line above.
            a(i) = 0.5d0*a(i) + &
                   total*0.1d0
            b(i) = 0.5d0*b(i) + 1
         end do
      end do
   end subroutine

   subroutine array_in_branch(n, rounds)
      integer :: n, rounds, round
      do round = 1, rounds ! 8.1
         if (keys(round) > 0) then
            grid(1:n, round) = 0.5d0*grid(1:n, round) + b(1:n) ! 8.2
         end if
      end do
   end subroutine

   subroutine array_first_in_loop(rounds)
      integer :: rounds, round
      do round = 1, rounds ! 9.1
         grid(:, round) = 0.5d0*grid(:, round) + b ! 9.2
      end do
   end subroutine
end module

subroutine run_kernel(number, n) bind(c)
   use fields
   integer, value :: number, n
   select case (number)
   case (1)
      call triad(n)
   case (2)
      call stencil(n, n/600)
   case (3)
      call whole_array(a(1:n), b(1:n))
   case (4)
      call project(n, n/600)
   case (5)
      call search(n)
   case (6)
      call strided(n, n/4000)
   case (7)
      call constant_count(n/600)
   case (8)
      call array_in_branch(n, n/600)
   case (9)
      call array_first_in_loop(n/600)
   end select
end subroutine
