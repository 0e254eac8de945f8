/*!
[config]
kernel_name: call

[test]
arg_out: 0 buffer int[1] 0
!*/

int elsewhere(void);

kernel void call(global int *out) {
    *out = elsewhere();
}
