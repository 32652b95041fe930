/* SPDX-License-Identifier: BSD-3-Clause */
/* Functions whose symbols are far from their names. Each does 2,000 multiplications. */
namespace solver
{
double values[2000];

struct Grid {
	__attribute__((noinline)) void relax(double factor) const
	{
#pragma omp parallel for /* the region of relax */
		for (int i = 0; i < 2000; i++)
			values[i] *= factor;
	}
};

template <int Order> __attribute__((noinline)) double scale(double factor)
{
	for (double &value : values)
		value *= factor;
	return values[Order];
}
} // namespace solver

int main(int argc, char **)
{
	solver::Grid().relax(argc);
	return solver::scale<3>(argc) != 0;
}
