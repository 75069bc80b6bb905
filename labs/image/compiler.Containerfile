# The compiler for readers' code. rootfs/ holds g++, what it reads and loads, and compile.cpp's program.
FROM scratch
COPY rootfs/ /
USER 10000:10000
ENTRYPOINT ["/bin/compile"]
