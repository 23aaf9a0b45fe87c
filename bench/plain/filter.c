/* Usage: filter LISTS.csv */
#include "../../examples/filter.c" // NOLINT(bugprone-suspicious-include)
#include "plain.h"

static uint64_t discarded, kept;

static void split(const uint32_t *numbers)
{
    uint64_t rest = sum_of_rest(numbers);
    if (numbers[0] > rest) {
        discarded++;
    } else if (numbers[0] == rest) {
        kept++;
    } else {
        uint32_t shorter[LENGTH];
        merge(shorter, numbers, numbers[0] + numbers[1]);
        split(shorter);
        merge(shorter, numbers, difference(numbers[0], numbers[1]));
        split(shorter);
    }
}

int main(int count, char **words)
{
    char line[1024];
    FILE *file = count == 2 ? fopen(words[1], "r") : NULL;
    if (file == NULL)
        return 2;
    double began = seconds();
    for (bool header = true; fgets(line, sizeof line, file) != NULL; header = false) {
        uint32_t row[1 + LENGTH];
        char *cell = line;
        for (int i = 0; !header && i <= LENGTH; i++)
            row[i] = (uint32_t)strtoul(cell + (i > 0), &cell, 10);
        if (!header)
            split(row + 1);
    }
    REPORT(began, "\"discarded\": %" PRIu64 ", \"results\": %" PRIu64, discarded, kept);
    return fclose(file);
}
