/* "K.D" marks the loop at depth D around the place where kernel K spends its time. */
#include <list>
#include <stdexcept>
#include <vector>

#define KERNEL __attribute__((noinline)) void

double total;

namespace physics
{
struct Particle {
	double x = 1, v = 2;

	void push(double dt)
	{
		x += v * dt;
	}
};

template <typename Body> inline void for_all(int n, Body body)
{
	for (int i = 0; i < n; i++) // 3.2
		body(i);
}

struct System {
	std::vector<Particle> particles = std::vector<Particle>(4096);
	std::vector<double> field = std::vector<double>(4096, 1);
	std::list<int> ids = std::list<int>(4096, 1);

	KERNEL advance()
	{
		for (Particle &particle : particles) // 1.1
			particle.push(0.1);
	}

	KERNEL walk()
	{
		long sum = 0;
		for (auto id = ids.begin(); id != ids.end(); ++id) // 2.1
			sum += *id;
		total = sum;
	}

	KERNEL relax(int n, int rounds)
	{
		for (int round = 0; round < rounds; round++) { // 3.1
			for_all(n, [&](int i) { field[i] = field[i] * 0.5 + round; });
			total += field[round];
		}
	}

	KERNEL checked(int n)
	{
		for (int i = 0; i < n; i++) { // 4.1
			try {
				field.at(i) = field.at(i + 1) * 0.5 + 1;
			} catch (const std::out_of_range &) {
				total++;
			}
		}
	}

	KERNEL pairs(int rounds)
	{
		for (int i = 0; i < rounds; i++) { // 5.1
			Particle &one = particles[i];
			for (size_t j = 0; j < field.size(); j++) { // 5.2
				if (field[j] < 0)
					throw std::runtime_error("negative");
				one.v += field[j] * 1e-9;
			}
		}
	}
};
} // namespace physics

extern "C" void run_kernel(int number, int n)
{
	static physics::System system;

	switch (number) {
	case 1:
		return system.advance();
	case 2:
		return system.walk();
	case 3:
		return system.relax(n, n / 600);
	case 4:
		return system.checked(n);
	case 5:
		return system.pairs(n / 600);
	}
}
