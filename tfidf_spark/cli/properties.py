"""The Spark properties that the command sets, each only where the user has not."""

from __future__ import annotations

import os

EVERYWHERE = {
    "spark.app.name": "tfidf",
    "spark.ui.showConsoleProgress": "false",
    # Cached blocks are packed already, and are read straight into rows.
    "spark.rdd.compress": "false",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.inMemoryColumnarStorage.enableVectorizedReader": "false",
    # Java serialization would hold on to the last hundred cached batches.
    "spark.serializer.objectStreamReset": "1",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(4 << 20),
    "spark.sql.execution.arrow.maxRecordsPerBatch": "50000",
    "spark.sql.parquet.columnarReaderBatchSize": "128",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "64",
    "spark.sql.broadcastTimeout": "3600",
    # Recording where in Python each column was made costs several calls into the JVM apiece.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.buffer.size": str(1 << 18),
    # One thread a worker, and freed memory is kept for the next block rather than faulted in anew.
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.executorEnv.MALLOC_MMAP_MAX_": "0",
    "spark.executorEnv.GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "spark.executorEnv.ARROW_DEFAULT_MEMORY_POOL": "system",
}

SET_BY_LAUNCHER = ("spark.app.name", "spark.ui.showConsoleProgress")
"""Spark's launcher fills these in, after which they would look like the user's."""

LOCAL = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(16 * (os.cpu_count() or 1)),
    "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**31 - 1),
    "spark.python.unix.domain.socket.enabled": "true",
    "spark.python.unix.domain.socket.dir": "/tmp",  # A socket's path has to be short.
    # Nothing crosses a network, so these would only cost time.
    "spark.broadcast.compress": "false",
    "spark.broadcast.checksum": "false",
    "spark.shuffle.checksum.enabled": "false",
}

AFTER_COUNTING = {"spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1)}
"""Only this value stops Spark measuring a batch after every row. No text is left to send."""

TINY = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
}
TINY_INPUT_BYTES = 2**18
"""Below this, generating code and replanning take longer than the work that they speed up."""

SMALL_INPUT_BYTES = 40 * 2**20
"""Below this, a job ends before the JVM's optimizing compiler has repaid the core that it takes."""

# About ten times the usual counts, which keeps the optimizing compiler off Spark's planner.
_ONLY_HOT_LOOPS = [
    "-XX:Tier4InvocationThreshold=60000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=200000",
]
_UNCHECKED_ARROW = [
    "-Darrow.enable_unsafe_memory_access=true",
    "-Darrow.enable_null_check_for_get=false",
]


def defaults(is_local: bool, input_bytes: int | None) -> dict[str, str]:
    is_tiny = 0 < (input_bytes or 0) < TINY_INPUT_BYTES
    return EVERYWHERE | (LOCAL | (TINY if is_tiny else {}) if is_local else {})


def local_jvm(input_bytes: int | None, archive_option: str) -> dict[str, str]:
    """For a JVM that the command starts itself, to be both driver and executor."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20
    heap = min(1024 + 512 * (os.cpu_count() or 1), max(1024, memory // 3))
    # With few cores, the collector's threads would wait for the ones that Python is using.
    collector = "Serial" if (os.cpu_count() or 1) <= 4 else "Parallel"
    options = [f"-XX:+Use{collector}GC", "-XX:MetaspaceSize=256m", archive_option]
    if input_bytes is not None and input_bytes < SMALL_INPUT_BYTES:
        options += ["-XX:TieredStopAtLevel=1", "-Xmn128m"]
    else:
        # A heap that starts small is collected rather than grown, and fresh memory is slow.
        options += [f"-Xmn{heap // 8}m", f"-Xms{heap // 4}m", "-XX:+UseTransparentHugePages"]
        options += _ONLY_HOT_LOOPS + _UNCHECKED_ARROW
    return {
        "spark.driver.memory": f"{heap}m",
        "spark.driver.defaultJavaOptions": " ".join(options),
    }
