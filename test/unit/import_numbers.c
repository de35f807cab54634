/* The quick ways of reading a number agree with each other, and with strtold(). */
#include <math.h>
#include <stdio.h>

#include "format/import/text.h"
#include "seeded.h"

static bool agrees(const char *line, int decimals)
{
	struct text quick = {line, strlen(line)}, slow = quick, word;
	struct text last = text_take_last_word(&slow);
	int64_t expected = 0, value = 0;
	bool is_number = text_number(last, decimals, &expected);

	if (text_take_last_number(&quick, decimals, &value, &word) != is_number ||
	    word.at != last.at || word.length != last.length || quick.length != slow.length)
		return false;
	if (!is_number)
		return true;
	long double exact = strtold(last.at, NULL) * powl(10, decimals);

	return value == expected && fabsl(exact - value) <= 0.5001L + fabsl(exact) * 1e-15L;
}

int main(void)
{
	static const char alphabet[] = "00112345678999.. \te-x";
	uint64_t state = 1;

	for (int i = 0; i < 200000; i++) {
		char line[32] = "";
		/* Half are digits alone, so that long numbers come up. */
		uint64_t choices = i % 2 ? strlen(alphabet) : strcspn(alphabet, ".");
		int decimals = 3 * (int)seeded_below(&state, 4);

		for (uint64_t length = seeded_below(&state, 24); length--;)
			line[length] = alphabet[seeded_below(&state, choices)];
		if (!agrees(line, decimals)) {
			printf("'%s' with %d decimals\n", line, decimals);
			return 1;
		}
	}
	return 0;
}
