"""legion_log.py new|old|next NODE: prints a Legion log of two nodes, as three releases lay it out.

On node 0, `top` runs from 1 to 11 ms on CPU 1 and waits from 3 to 7 ms, while `leaf` runs there from
4 to 8.5 ms and waits from 6 to 8 ms. Only node 0 gives the tasks' names.
"""
import struct
import sys

release, node = sys.argv[1], int(sys.argv[2])
MS = 1000000
TIMES = "create:timestamp_t:8, ready:timestamp_t:8, start:timestamp_t:8, stop:timestamp_t:8"
WAIT = "wait_start:timestamp_t:8, wait_ready:timestamp_t:8, wait_end:timestamp_t:8"
EVENT = "" if release == "old" else ", fevent:unsigned long long:8"
TASK = "op_id:UniqueID:8, task_id:TaskID:4, variant_id:VariantID:4"
layouts = {
    "MaxDimDesc": "max_dim:maxdim:4",
    "ProcDesc": "proc_id:ProcID:8, kind:ProcKind:4",
    "MemDesc": "mem_id:MemID:8, kind:MemKind:4, capacity:unsigned long long:8",
    "IndexSpaceRectDesc": "unique_id:IDType:8, dim:unsigned:4, rem:array:8",
    "TaskKind": "task_id:TaskID:4, name:string:-1, overwrite:bool:1",
    "MetaDesc": "kind:unsigned:4, name:string:-1",
    "MapperCallDesc": "kind:unsigned:4, name:string:-1",
    "TaskInfo": f"{TASK}, proc_id:ProcID:8, {TIMES}{EVENT}",
    "GPUTaskInfo": f"{TASK}, proc_id:ProcID:8, {TIMES}, gpu_start:timestamp_t:8, gpu_stop:timestamp_t:8{EVENT}",
    "TaskWaitInfo": f"{TASK}, {WAIT}",
    "MetaInfo": f"op_id:UniqueID:8, lg_id:unsigned:4, proc_id:ProcID:8, {TIMES}{EVENT}",
    "MapperCallInfo": f"kind:MappingCallKind:4, start:timestamp_t:8, stop:timestamp_t:8, proc_id:ProcID:8{EVENT}",
}
if release == "old":
    layouts = dict(reversed(layouts.items()))
    layouts["CopyInfo"] = f"op_id:UniqueID:8, src:MemID:8, dst:MemID:8, size:unsigned long long:8, {TIMES}"
    layouts["InstUsageInfo"] = "op_id:UniqueID:8, inst_id:InstID:8, mem_id:MemID:8, size:unsigned long long:8"
    layouts["InstTimelineInfo"] = "op_id:UniqueID:8, inst_id:InstID:8, create:timestamp_t:8, destroy:timestamp_t:8"
else:
    layouts["MachineDesc"] = "node_id:unsigned:4, num_nodes:unsigned:4, hostname:string:-1"
    layouts["ProcDesc"] += ", uuid_size:uuid_size:4, cuda_device_uuid:uuid:1"
    layouts["CopyInfo"] = f"op_id:UniqueID:8, size:unsigned long long:8, {TIMES}{EVENT}"
    layouts["CopyInstInfo"] = f"src:MemID:8, dst:MemID:8{EVENT}"
    layouts["InstTimelineInfo"] = ("inst_id:InstID:8, mem_id:MemID:8, size:unsigned long long:8, "
                                   "create:timestamp_t:8, ready:timestamp_t:8, destroy:timestamp_t:8")
if release == "next":
    layouts["PhysicalInstanceUsage"] = "op_id:UniqueID:8, privilege:PrivilegeMode:4"

out = sys.stdout.buffer
out.write(b"FileType: BinaryLegionProf v: " + (b"1012\nlegion-26.03.0\n" if release == "next" else b"1.0\n"))
for number, (kind, fields) in enumerate(layouts.items()):
    out.write(f"{kind} {{id:{number}, {fields}}}\n".encode())
out.write(b"\n")


def put(record, **values):
    if record not in layouts:
        return
    out.write(struct.pack("<I", list(layouts).index(record)))
    for field in layouts[record].split(", "):
        name, kind, size = field.split(":")
        value = values.get(name, 0)
        if kind == "string":
            value = value.encode() + b"\0"
        elif not isinstance(value, bytes):
            value = round(value * MS if kind == "timestamp_t" else value).to_bytes(int(size), "little")
        out.write(value)


utility, cpu, gpu = (0x1D << 56 | node << 40 | index for index in range(3))
system, framebuffer = (0x1E << 56 | node << 40 | index for index in range(2))
put("MachineDesc", node_id=node, num_nodes=2, hostname=f"node{node}")
put("MaxDimDesc", max_dim=3)
for processor, kind in (utility, 3), (cpu, 2), (gpu, 1):
    put("ProcDesc", proc_id=processor, kind=kind, uuid_size=16, cuda_device_uuid=bytes(16))
put("IndexSpaceRectDesc", dim=1, rem=bytes(48))
put("PhysicalInstanceUsage", privilege=struct.pack("<II", 4, 77))
put("PhysicalInstanceUsage", privilege=1)
if node:
    put("TaskInfo", op_id=9, task_id=2, proc_id=cpu, create=1, start=2, stop=3, fevent=9)
    sys.exit()
put("TaskInfo", op_id=1, task_id=1, proc_id=cpu, create=0.5, start=1, stop=11, fevent=1)
put("TaskWaitInfo", op_id=1, wait_start=3, wait_end=7)
put("TaskInfo", op_id=2, task_id=2, proc_id=cpu, create=2, start=4, stop=8.5, fevent=2)
put("TaskWaitInfo", op_id=2, wait_start=6, wait_end=8)
put("GPUTaskInfo", op_id=3, task_id=3, proc_id=gpu, create=8, start=9, stop=9.5, gpu_start=9.25, gpu_stop=12, fevent=3)
put("MapperCallInfo", kind=5, proc_id=utility, start=2.25, stop=2.5, fevent=4)
put("MetaInfo", op_id=2, lg_id=7, proc_id=utility, create=1, start=2, stop=3, fevent=4)
put("CopyInfo", src=system, dst=framebuffer, size=4096, create=7, start=8, stop=9, fevent=5)
put("CopyInstInfo", src=system, dst=framebuffer, fevent=5)
for number, (size, start, end) in enumerate([(1000, 0, 6), (3000, 3, 12), (500, 6, 12)]):
    put("InstUsageInfo", inst_id=number, mem_id=system, size=size)
    put("InstTimelineInfo", inst_id=number, mem_id=system, size=size, create=start, ready=start, destroy=end)
put("MemDesc", mem_id=system, kind=2, capacity=16000)
put("MemDesc", mem_id=framebuffer, kind=6, capacity=8000)
for task, name, overwrite in (1, "first name", 0), (1, "top", 1), (1, "later name", 0), (2, "leaf", 0), (3, "saxpy", 0):
    put("TaskKind", task_id=task, name=name, overwrite=overwrite)
put("MetaDesc", kind=7, name="Trigger Mapping")
put("MapperCallDesc", kind=5, name="map_task")
