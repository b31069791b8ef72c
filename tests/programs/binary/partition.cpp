// The partition step of std::sort is an endless loop whose body starts with another loop.
#include <algorithm>
#include <vector>

void sort_doubles(double *first, double *last)
{
	std::sort(first, last);
}

void sort_integers(std::vector<int> &all)
{
	std::sort(all.begin(), all.end());
}
