#!/usr/bin/env bats
# Runtimes that load, generate and patch code give the same output under the translator.

load ../lib/common

setup() {
	enter_scratch
	need_translator
}

same_output() {
	"$@" >native.out
	[[ -s native.out ]]
	dramtally run --estimate "$@" | diff native.out -
	rm -rf dramtally-out
	dramtally simulate --cache 8M "$@" | diff native.out -
	dramtally report --format json >report.json
}

@test "Python with NumPy" {
	/usr/bin/python3 -c 'import numpy' || skip "needs NumPy"
	same_output /usr/bin/python3 -c 'import hashlib, numpy
a = numpy.random.default_rng(1).random((400, 400))
for _ in range(10):
    a = numpy.tanh(a @ a / 400) + numpy.fft.fft2(a).real / 1e6
print(hashlib.sha256(a.tobytes()).hexdigest())'
	holds report.json '.metrics.flops.value | between(10 * 2 * 400 * 400 * 400; 12 * 2 * 400 * 400 * 400)'
}

@test "Java, whose compiled code runs natively and shows as coverage" {
	need java javac
	cat >Work.java <<-'END'
		public class Work {
			public static void main(String[] words) {
				double sum = 0;
				int caught = 0;
				for (int i = 0; i < 30000000; i++) {
					double[] cell = i % 100000 == 0 ? null : new double[] { i };
					try { sum += Math.sqrt(cell[0]); } catch (NullPointerException e) { caught++; }
				}
				System.out.println(sum + " " + caught);
			}
		}
	END
	javac Work.java
	same_output java -XX:+UseSerialGC Work
	holds report.json '.metrics.flops | (.coverage | below(1)) and .reason == "untranslated_code"'
}
