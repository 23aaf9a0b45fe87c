/* Usage: pipeline BELOW */
#include "../../examples/pipeline.c" // NOLINT(bugprone-suspicious-include)
#include "plain.h"

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    uint32_t below = (uint32_t)strtoul(words[1], NULL, 10);
    int64_t primes = 0;
    int64_t classes = 0;
    double began = seconds();
    for (uint32_t number = 7; number < below; number += 4) {
        if (is_prime(number)) {
            primes++;
            classes += class_number(number, sum_residues(number, 1, 1));
        }
    }
    REPORT(began, "\"primes\": %" PRId64 ", \"classes\": %" PRId64, primes, classes);
    return 0;
}
