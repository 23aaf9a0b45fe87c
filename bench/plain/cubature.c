/* Usage: cubature TOLERANCE */
#include "../../examples/cubature.c" // NOLINT(bugprone-suspicious-include)
#include "plain.h"

static double tolerance;

static double integrate(double x, double y, double z, double side)
{
    double error = 0;
    double value = simpson(x, y, z, side, &error);
    if (error <= tolerance)
        return value;
    double half = side / 2;
    double sum = 0;
    for (int octant = 0; octant < 8; octant++)
        sum += integrate(x + (octant & 1 ? half : 0), y + (octant & 2 ? half : 0),
                         z + (octant & 4 ? half : 0), half);
    return sum;
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    tolerance = strtod(words[1], NULL);
    double began = seconds();
    double integral = integrate(0, 0, 0, 1);
    REPORT(began, "\"integral\": %.17g", integral);
    return 0;
}
