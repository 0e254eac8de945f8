/*!
[config]
expect_build_fail: true
!*/

kernel void broken(
