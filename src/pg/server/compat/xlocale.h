// A server built against a glibc before 2.26, as conda-forge's are, includes this. It is now part of <locale.h>.
#include <locale.h>
