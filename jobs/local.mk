jobsdir = $(pkgdatadir)/jobs
dist_jobs_SCRIPTS = \
	jobs/spillway.sbatch \
	jobs/spillway-array.sbatch \
	jobs/spillway-mpirun.sbatch \
	jobs/spillway-selftest.sbatch
