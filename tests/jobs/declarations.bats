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
	compile ours clang check_ompt.c
	compile real clang check_ompt.c -DREAL
	./real >declared
	grep -q ompt_callback_parallel_begin declared
	./ours | diff declared -
}

@test "every function of libgomp that starts a team is wrapped" {
	need gcc
	symbols() { nm -D --defined-only "$1" | sed -nE 's/.* (GOMP_[a-z_0-9]+).*/\1/p' | sort; }
	symbols "$(gcc -print-file-name=libgomp.so)" >theirs
	sed -nE 's/^ENTRY\([A-Z]+, (\w+),.*/\1/p' "$SOURCE/omp/gomp.def" >ours
	grep -q GOMP_parallel_loop_dynamic theirs
	run -1 grep -vxFf ours <(grep -E '^GOMP_(parallel|barrier|(loop|sections)_end(_cancel)?$)' theirs)
}

@test "the library exports no name of MPI or OpenMP: only some of libc's, and the region API" {
	printf '%s\n' dramtally_begin dramtally_end __gmon_start__ dladdr dladdr1 pthread_create \
		thrd_create fork _exit _Exit unshare setns execl execle execlp execv execve execvp \
		execvpe fexecve set{,e,re,res}{u,g}id >expected
	diff <(sort expected) <(exports | sort)
}

@test "the library takes from glibc only what its own threads do not need" {
	imports() { readelf --dyn-syms -W "$1" | awk '$7 == "UND" && $8 != "" { print $8 }' | cut -d@ -f1; }
	imports "$LIBRARY" >imported
	grep -qx dl_iterate_phdr imported
	run -1 grep -vxf "$SOURCE/preload/lib/libc/imports.txt" imported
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
