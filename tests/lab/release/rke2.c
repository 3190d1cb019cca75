/* bin/rke2 of the stand-in releases. It runs the Python stand-in inside this process, so that
 * /proc/<pid>/exe names the release that runs, as it does upstream. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *python = dlopen("libpython3.13.so.1.0", RTLD_NOW | RTLD_GLOBAL);
    if (!python) {
        fprintf(stderr, "This rke2 is a stand-in (%s) and runs only on lab hosts: %s\n", ARCH, dlerror());
        return 1;
    }
    char *args[argc + 4];
    args[0] = "/usr/bin/python3";
    args[1] = "/opt/lab/code/standin/launch.py";
    args[2] = "rke2.cli";
    args[3] = RELEASE;
    for (int i = 1; i <= argc; i++)
        args[i + 3] = argv[i];
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(python, "Py_BytesMain");
    return run(argc + 3, args);
}
