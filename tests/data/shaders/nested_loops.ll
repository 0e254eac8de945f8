; Two nested loops whose trip counts, breaks and branches all differ from lane to lane.
declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @nested_loops(<4 x float> inreg %r0) {
entry:
  %in = bitcast <4 x float> %r0 to <4 x i32>
  %x = extractelement <4 x i32> %in, i32 0
  %y = extractelement <4 x i32> %in, i32 1
  %rounds = and i32 %x, 7
  br label %outer

outer:
  %round = phi i32 [ 0, %entry ], [ %round.next, %latch ]
  %sum = phi i32 [ %y, %entry ], [ %sum.next, %latch ]
  %steps = phi i32 [ 0, %entry ], [ %steps.inner, %latch ]
  %low = and i32 %sum, 63
  %start = add i32 %low, 1
  br label %inner

inner:
  %value = phi i32 [ %start, %outer ], [ %value.next, %join ]
  %steps.inner = phi i32 [ %steps, %outer ], [ %steps.next, %join ]
  %settled = icmp eq i32 %value, 1
  br i1 %settled, label %latch, label %step

step:
  %bit = and i32 %value, 1
  %is.odd = icmp ne i32 %bit, 0
  br i1 %is.odd, label %odd, label %even

odd:
  %tripled = mul i32 %value, 3
  %grown = add i32 %tripled, 1
  %too.large = icmp ugt i32 %grown, 400
  br i1 %too.large, label %latch, label %join

even:
  %halved = lshr i32 %value, 1
  br label %join

join:
  %value.next = phi i32 [ %grown, %odd ], [ %halved, %even ]
  %steps.next = add i32 %steps.inner, 1
  br label %inner

latch:
  %mixed = mul i32 %sum, 5
  %sum.next = add i32 %mixed, %value
  %round.next = add i32 %round, 1
  %again = icmp ult i32 %round, %rounds
  br i1 %again, label %outer, label %exit

exit:
  %a = insertelement <4 x i32> zeroinitializer, i32 %sum.next, i32 0
  %b = insertelement <4 x i32> %a, i32 %steps.inner, i32 1
  %c = insertelement <4 x i32> %b, i32 %round.next, i32 2
  %out = bitcast <4 x i32> %c to <4 x float>
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
