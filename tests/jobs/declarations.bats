#!/usr/bin/env bats
# The library is built without MPI's or OpenMP's headers. These hold it against them.

load ../lib/common

# Prints each MPI function of mpi.h as "NAME,PARAMETER,PARAMETER...".
prototypes() {
	echo '#include <mpi.h>' | "$MPICC" -E -P -x c - | tr '\n;' ' \n' |
		sed -nE 's/.*\bint +(MPI_[A-Za-z_]+) *\(([^()]*)\).*/\1,\2/p' | sed 's/,void$//'
}

exports() {
	readelf --dyn-syms -W "$LIBRARY" | awk '$5 != "LOCAL" && $6 == "DEFAULT" && $7 != "UND" { print $8 }'
}

agrees_with_header() {
	need_mpi "$1"
	compile list cc mpi_list.c
	./list >ours
	prototypes >theirs
	awk -v least="$2" '
		function want(at, pattern) {
			if (at && parameter[at + 2] !~ pattern)
				wrong = wrong $1 ": argument " at " is" parameter[at + 2] "\n"
		}
		NR == FNR { split($0, parts, ","); prototype[parts[1]] = $0; next }
		$1 in prototype {
			checked++
			if (split(prototype[$1], parameter, ",") != $2 + 1)
				wrong = wrong $1 " does not take " $2 " arguments\n"
			want($3, $7 " .*count")
			want($4, "int +(dest|root|target_rank)")
			want($5, "MPI_Comm ")
			want($6, "MPI_Op ")
		}
		END { printf "%s%d checked\n", wrong, checked; exit wrong != "" || checked < least }
	' theirs ours

	# Whatever makes a request or a communicator, or fills a status, communicates or waits.
	local local_calls='Grequest|Status_|Get_(count|elements)|Test_cancelled|get_parent|_c2f|_f2c'
	run -1 grep -vwFf <(cut -d' ' -f1 ours) \
		<(grep -E 'MPI_(Request|Status|Comm) *\*' theirs | cut -d, -f1 | grep -vE "$local_calls")
}

@test "the MPI calls agree with Open MPI's header" { agrees_with_header openmpi 170; }
@test "the MPI calls agree with MPICH's header" { agrees_with_header mpich 170; }

@test "the OMPT declarations agree with omp-tools.h" {
	need clang
	compile check clang check_ompt.c
}

@test "every function of libgomp that starts a team is wrapped" {
	need gcc
	symbols() { nm -D --defined-only "$1" | sed -nE 's/.* (GOMP_[a-z_0-9]+).*/\1/p' | sort; }
	symbols "$(gcc -print-file-name=libgomp.so)" >theirs
	symbols "$LIBRARY" >ours
	grep -q GOMP_parallel_loop_dynamic theirs
	run -1 grep -vxFf ours <(grep -E '^GOMP_(parallel|barrier|(loop|sections)_end(_cancel)?$)' theirs)
}

@test "the library exports only what it interposes, and the region API" {
	compile list cc mpi_list.c
	{
		./list | cut -d' ' -f1
		printf 'MPI_%s\n' Init Init_thread Finalize Abort Session_init Session_finalize Type_free \
			Comm_set_errhandler
	} | sed 'p; s/^/P/' >expected
	sed -nE 's/^ENTRY\([A-Z]+, (\w+),.*/\1/p' "$SOURCE/omp/gomp.def" >>expected
	printf '%s\n' ompt_start_tool dramtally_begin dramtally_end pthread_create thrd_create fork \
		_exit _Exit unshare setns execl execle execlp execv execve execvp execvpe fexecve >>expected
	diff <(sort expected) <(exports | sort)
}

@test "the library needs libc alone, and little thread-local storage" {
	run -1 grep -vE '\[(lib(c|dl|pthread|rt)\.so|ld-linux)' <(readelf -d "$LIBRARY" | grep NEEDED)
	(($(readelf -lW "$LIBRARY" | awk '$1 == "TLS" { print $6 }') <= 128))
}

@test "loading the library runs no CPUID, which a hypervisor takes long to answer" {
	nm "$LIBRARY" >symbols
	grep -q library_loaded symbols || skip "needs the library's symbols"
	run -1 grep __cpu_indicator_init symbols
}
