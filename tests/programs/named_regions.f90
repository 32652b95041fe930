! SPDX-License-Identifier: BSD-3-Clause
! Procedures whose symbols are far from their names. Each does 2,000 multiplications.
module solver
  real(8) :: values(2000) = 1
contains
  subroutine relax(factor)
    real(8) :: factor
    !$omp parallel do ! the region of relax
    do i = 1, 2000
      values(i) = values(i) * factor
    end do
  end subroutine
end module

subroutine rescale(factor)
  use solver
  real(8) :: factor
  values = values * factor
end subroutine

program names
  use solver
  call relax(3d0)
  call rescale(5d0)
  print *, values(1)
end program
