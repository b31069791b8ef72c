! The second thread holds a lock through a known amount of work, and the first waits for it.
module solver
   use omp_lib
   implicit none
   integer(omp_lock_kind) :: lock
contains
   subroutine culprit()
      double precision :: start
      integer, volatile :: i
      start = omp_get_wtime()
      do while (omp_get_wtime() < start + 0.2d0)
         i = 0
         do while (i < 20000)
            i = i + 1
         end do
      end do
   end subroutine

   subroutine solve()
      !$omp parallel num_threads(2) ! line of the region
      if (omp_get_thread_num() == 1) call omp_set_lock(lock)
      !$omp barrier
      if (omp_get_thread_num() == 1) then
         call culprit()
      else
         call omp_set_lock(lock)
      end if
      call omp_unset_lock(lock)
      !$omp end parallel
   end subroutine
end module

program main
   use solver
   call omp_init_lock(lock)
   call solve()
end program
