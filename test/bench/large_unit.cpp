// One unit of a large C++ program: many templates, much inlining. rows/names.bash links many
// copies.
#include <algorithm>
#include <map>
#include <numeric>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

extern "C" double unit(int rounds)
{
	std::regex pattern("[a-z]+([0-9]+)");
	std::map<std::string, std::vector<double>> table;
	std::unordered_map<long, double> sums;
	std::smatch match;
	double total = 0;

	for (int i = 0; i < rounds; i++) {
		std::string key = "cell" + std::to_string(i % 97);
		std::vector<double> &values = table[key];

		values.push_back(i * 7919 % 1009);
		std::sort(values.begin(), values.end());
		if (std::regex_match(key, match, pattern))
			total += sums[std::stol(match[1])] +=
				std::accumulate(values.begin(), values.end(), 0.0);
	}
	return total;
}
