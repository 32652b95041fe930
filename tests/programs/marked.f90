! SPDX-License-Identifier: BSD-3-Clause
! The scene "nesting" of marked.c.
program marked
  use dramtally
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  character(len=200) :: padded = "inner"
  integer :: i

  call dramtally_begin("outer")
  call usleep(40000)
  do i = 1, 3
    call dramtally_begin(padded)
    call usleep(20000)
    call dramtally_end("inner")
  end do
  call dramtally_end("outer")
  print '(a)', 'done'
end program
