"""The adapter uses no mpi.h, so these tests hold its tables against each real one."""

import re

import pytest

from harness import PROGRAMS, ROOT, run
from mpi_libraries import LIBRARIES

pytestmark = pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library.name)

# For each name in functions.def, the declarations that it may stand for.
DECLARATIONS = {
    "_": r".*",
    "buffer": r"void \*sendbuf",
    "receive_buffer": r"void \*recvbuf",
    "count": r"COUNT (in|send|recv|target_)?coun?t",  # Open MPI has a typo
    "counts": r"COUNT \*(send|recv)counts",
    "type": r"MPI_Datatype (data|send|target_data)?type",
    "types": r"MPI_Datatype \*sendtypes",
    "receive_count": r"COUNT recvcount",
    "receive_counts": r"COUNT \*recvcounts",
    "receive_type": r"MPI_Datatype recvtype",
    "receive_types": r"MPI_Datatype \*recvtypes",
    "partitions": r"int partitions",
    "peer": r"int (dest|rank|target_rank)",
    "tag": r"int (send)?tag",
    "source": r"int (source|dest)",  # MPICH misnames it in MPI_Precv_init
    "receive_tag": r"int (recv)?tag",
    "root": r"int root",
    "op": r"MPI_Op op",
    "lock_type": r"int lock_type",
    "label": r"char \*((string)?tag|comm_name)",
    "comm": r"MPI_Comm \w+",
    "window": r"MPI_Win win",
    "group": r"MPI_Group group",
    "message": r"MPI_Message \*message",
    "file": r"MPI_File fh",
    "new_handle": r"MPI_(Comm|Win|Session|File) \*\w+",
    "freed": r"MPI_(Comm|Win|Session|Group|Datatype|File) \*\w+",
    "request": r"MPI_Request \*\w+",
    "handle": r"MPI_Request request",
    "flag": r"int \*flag",
    "index": r"int \*(inde?x|array_of_indices)",
    "done_count": r"int \*outcount",
    "status": r"MPI_Status \*\w+",
}


def rows():
    macro = "-DFUNCTION(name, shape, variant, traits, ...)=@name;traits;__VA_ARGS__"
    text = run("gcc", "-E", "-P", "-xc", macro, ROOT / "src/runtime/mpi/functions.def").stdout
    for row in "".join(text.split()).split("@")[1:]:
        name, traits, arguments = row.split(";")
        yield name, "LARGE_COUNTS" in traits, arguments.split(",")


def prototypes(library):
    def simplify(parameter):
        parameter = re.sub(r"(\w+)(\[\w*\])+", r"*\1", parameter.replace("const ", ""))
        return re.sub(r"\s*(\*+)\s*", r" \1", " ".join(parameter.split()))

    text = run(library.cc, *library.flags, "-E", "-P", PROGRAMS / "mpi/scenes.h").stdout
    found = re.findall(r"\bint\s+MPI_(\w+)\s*\(([^()]*)\)", text)
    return {name: [simplify(each) for each in parameters.split(",")] for name, parameters in found}


def test_the_description_of_the_abi_is_right(build, library):
    flags = f"-I{ROOT / 'src'}", *library.flags
    run(build("mpi/abi_check.c", *flags, cc=library.cc))


def test_each_row_has_the_arguments_of_its_prototype(library):
    declared = prototypes(library)
    known = [row for row in rows() if row[0] in declared]
    assert len(known) > 150
    for name, large, arguments in known:
        assert len(arguments) == len(declared[name]), name
        for argument, parameter in zip(arguments, declared[name]):
            pattern = DECLARATIONS[argument].replace("COUNT", "MPI_Count" if large else "int")
            assert re.fullmatch(pattern, parameter), f"{name}: {argument} is {parameter}"


def test_no_function_makes_a_request_or_communicator_unseen(library):
    makers = {
        name
        for name, parameters in prototypes(library).items()
        if any(re.match(r"MPI_(Request|Comm|Win|Message) \*", each) for each in parameters)
    }
    harmless = {"Comm_get_parent", "Grequest_start"}
    harmless |= {"Buffer_iflush", "Comm_iflush_buffer", "Session_iflush_buffer"}
    assert makers - {name for name, _, _ in rows()} <= harmless
