! SPDX-License-Identifier: BSD-3-Clause
!
! Marked regions for dramtally, in Fortran 2003:
!
!     use dramtally
!     call dramtally_begin("solve")
!     ...
!     call dramtally_end("solve")
!
! Compile this file with your own, since a compiled module suits only one compiler. There is no
! library to link, and the calls do nothing unless libdramtally.so is preloaded. Regions nest, and
! any thread may mark them; each ends in the thread that began it. Trailing blanks are ignored.
module dramtally
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: dramtally_begin, dramtally_end

  ! The address of the library's entry point. Threads that look for it at once all find the same.
  integer(c_intptr_t), parameter :: unknown = 0, absent = 1
  integer(c_intptr_t), save :: entry_address = unknown

  ! Elf64_Phdr, and the start of struct dl_phdr_info.
  type, bind(c) :: elf_segment
    integer(c_int32_t) :: kind, flags
    integer(c_int64_t) :: offset, address, physical_address, file_size, size, alignment
  end type
  type, bind(c) :: elf_object
    integer(c_intptr_t) :: base
    type(c_ptr) :: name, segments
    integer(c_int16_t) :: segment_count
  end type

  interface
    integer(c_int) function dl_iterate_phdr(visit, found) bind(c, name="dl_iterate_phdr")
      import :: c_int, c_funptr, c_intptr_t
      type(c_funptr), value :: visit
      integer(c_intptr_t), intent(inout) :: found
    end function
  end interface

  abstract interface
    subroutine entry_point(edge, name, length) bind(c)
      import :: c_int, c_char, c_size_t
      integer(c_int), value :: edge
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
  end interface

contains

  recursive subroutine dramtally_begin(name)
    character(len=*), intent(in) :: name
    if (entry_address /= absent) call mark(0_c_int, name)
  end subroutine

  recursive subroutine dramtally_end(name)
    character(len=*), intent(in) :: name
    if (entry_address /= absent) call mark(1_c_int, name)
  end subroutine

  recursive subroutine mark(edge, name)
    integer(c_int), intent(in) :: edge
    character(len=*), intent(in) :: name
    procedure(entry_point), pointer :: enter
    integer(c_intptr_t) :: found

    found = entry_address
    if (found == unknown) then
      if (dl_iterate_phdr(c_funloc(search), found) == 0) found = absent
      entry_address = found
    end if
    if (found == absent) return
    call c_f_procpointer(transfer(found, c_null_funptr), enter)
    call enter(edge, name, len(name, c_size_t))
  end subroutine

  ! The library has an ELF note that holds the distance to its entry point.
  recursive integer(c_int) function search(object, object_size, found) bind(c, name="")
    type(elf_object), intent(in) :: object
    integer(c_size_t), value :: object_size
    integer(c_intptr_t), intent(inout) :: found
    integer, parameter :: note_segment = 4
    integer(c_int32_t), parameter :: header(6) = [10_c_int32_t, 4_c_int32_t, 1_c_int32_t, &
      transfer("dramtally" // repeat(c_null_char, 3), 0_c_int32_t, 3)]
    type(elf_segment), pointer :: segments(:)
    integer(c_int32_t), pointer :: words(:)
    integer(c_intptr_t) :: start
    integer :: i, at

    search = 0
    if (object_size < 26) return
    call c_f_pointer(object%segments, segments, [int(object%segment_count)])
    do i = 1, size(segments)
      if (segments(i)%kind /= note_segment) cycle
      start = object%base + segments(i)%address
      call c_f_pointer(transfer(start, c_null_ptr), words, [segments(i)%size / 4])
      do at = size(header) + 1, size(words)
        if (any(words(at - size(header):at - 1) /= header)) cycle
        found = start + 4 * (at - 1) + words(at)
        search = 1
        return
      end do
    end do
  end function

end module
