// Molecular dynamics with cell lists, written with classes, containers and virtual functions. What
// is inlined is the compiler's choice. Prints the time of its quickest step.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <memory>
#include <random>
#include <vector>

struct Vector {
	double x, y, z;

	Vector operator+(Vector other) const
	{
		return { x + other.x, y + other.y, z + other.z };
	}
	Vector operator-(Vector other) const
	{
		return { x - other.x, y - other.y, z - other.z };
	}
	Vector operator*(double factor) const
	{
		return { x * factor, y * factor, z * factor };
	}
	double squared() const
	{
		return x * x + y * y + z * z;
	}
};

struct Particle {
	Vector position, velocity, force;
};

using Cell = std::vector<Particle *>;

struct Potential {
	virtual ~Potential() = default;
	virtual Vector force(const Particle &on, const Cell &from) const = 0;
};

template <int stiffness> struct SoftSpheres : Potential {
	Vector force(const Particle &on, const Cell &from) const override
	{
		Vector sum = {};
		for (const Particle *other : from) {
			Vector apart = on.position - other->position;
			double squared = apart.squared();
			if (squared > 0 && squared < 1)
				sum = sum + apart * (stiffness * (1 / std::sqrt(squared) - 1));
		}
		return sum;
	}
};

class Box
{
      public:
	explicit Box(size_t count) : particles(count)
	{
		std::mt19937 random(1);
		std::uniform_real_distribution<double> place(0, side);

		for (Particle &particle : particles)
			particle.position = { place(random), place(random), place(random) };
		potentials.push_back(std::make_unique<SoftSpheres<2>>());
		potentials.push_back(std::make_unique<SoftSpheres<3>>());
	}

	double step(double time)
	{
		double energy = 0;

		cells.clear();
		for (Particle &particle : particles)
			cells[key_of(particle.position)].push_back(&particle);
		for (const auto &cell : cells)
			find_forces(cell.first, cell.second);
		for (Particle &particle : particles) {
			particle.velocity = particle.velocity + particle.force * time;
			particle.position = particle.position + particle.velocity * time;
			particle.force = {};
			energy += particle.velocity.squared();
		}
		return energy;
	}

      private:
	static constexpr int side = 8, row = 64;

	static long key_of(Vector at)
	{
		return std::lround(std::floor(at.x) +
				   row * (std::floor(at.y) + row * std::floor(at.z)));
	}

	void find_forces(long key, const Cell &cell)
	{
		for (int i = 0; i < 27; i++) {
			auto near = cells.find(key + i % 3 - 1 +
					       row * (i / 3 % 3 - 1 + row * (i / 9 - 1)));
			if (near == cells.end())
				continue;
			for (Particle *particle : cell)
				particle->force =
					particle->force +
					potentials[key & 1]->force(*particle, near->second);
		}
	}

	std::vector<Particle> particles;
	std::vector<std::unique_ptr<Potential>> potentials;
	std::map<long, Cell> cells;
};

int main()
{
	using Clock = std::chrono::steady_clock;
	Box box(8192);
	std::chrono::duration<double> least = std::chrono::hours(1);
	double energy = 0;

	for (int step = 0; step < 20; step++) {
		Clock::time_point start = Clock::now();
		energy = box.step(1e-3);
		least = std::min<std::chrono::duration<double>>(least, Clock::now() - start);
	}
	std::printf("seconds %.9g\nchecksum %.9g\n", least.count(), energy);
}
