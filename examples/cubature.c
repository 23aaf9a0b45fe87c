/* Adaptive cubature, with a real sum that has the same bits on every back end and rank count.
 *
 *     spillway run cubature.c --tolerance 1e-10
 *
 * The integral of sqrt(1 - x^2 - y^2 - z^2) over the unit cube, where that is real, is a sixteenth
 * of the volume of the four-dimensional ball: pi^2 / 32. Cubes crowd along the sphere, where the
 * slope is infinite. */
#include <math.h>
#include <spillway.h>

SPW_INLINE double integrand(double x, double y, double z)
{
    double square = 1 - x * x - y * y - z * z;
    return sqrt(square > 0 ? square : 0);
}

/* Simpson's rule on a cube. `error` is how far the trapezoid rule is from it. */
SPW_INLINE double simpson(double x, double y, double z, double side, double *error)
{
    double weighted = 0;
    double corners = 0;
    SPW_UNROLL
    for (int point = 0; point < 27; point++) {
        int i = point % 3;
        int j = point / 3 % 3;
        int k = point / 9;
        int weight = (i == 1 ? 4 : 1) * (j == 1 ? 4 : 1) * (k == 1 ? 4 : 1);
        double value = integrand(x + side / 2 * i, y + side / 2 * j, z + side / 2 * k);
        weighted += weight * value;
        if (weight == 1)
            corners += value;
    }
    double volume = side * side * side;
    *error = volume * fabs(weighted / 216 - corners / 8);
    return volume * (weighted / 216);
}

#if SPW_HOST

SPW_WORKLOAD("Integrates sqrt(1 - x^2 - y^2 - z^2) over the unit cube.",
             SPW_REAL("--tolerance", 1e-9, 1e-30, 1, "the error allowed in each cube"));

void spw_setup(spw_host *host)
{
    double tolerance = spw_real(host, "--tolerance");
    spw_data(host, "tolerance", &tolerance, sizeof tolerance);
    spw_total(host, "integral", SPW_REAL_SUM);
}

void spw_present(spw_host *host)
{
    if (spw_is_complete(host))
        spw_print(host, "The integral is %.1e from pi^2 / 32.\n",
                  fabs(spw_get_real_total(host, "integral") - M_PI * M_PI / 32));
}

#else

SPW_ITEM(cube, (double, x), (double, y), (double, z), (double, side));
#define SPW_PUSHES 8

void spw_first(spw_context *context, uint64_t index, cube *item)
{
    item->side = 1;
}

void spw_step(spw_context *context, const cube *item)
{
    double error = 0;
    double value = simpson(item->x, item->y, item->z, item->side, &error);
    if (error <= *spw_data_of(context, double, tolerance)) {
        spw_add_real(context, integral, value);
        return;
    }
    double half = item->side / 2;
    for (int octant = 0; octant < 8; octant++) {
        cube part = {item->x + (octant & 1 ? half : 0), item->y + (octant & 2 ? half : 0),
                     item->z + (octant & 4 ? half : 0), half};
        spw_push(context, &part);
    }
}

#endif
