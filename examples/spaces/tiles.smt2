; Tiles of a 1024 x 512 matmul, for a device with 48 KiB of shared memory.
(declare-const tile_m Int)
(declare-const tile_n Int)
(declare-const double_buffer Bool)
(assert (! (and (>= tile_m 16) (= (mod 1024 tile_m) 0)) :named tile-m-divides))
(assert (! (and (>= tile_n 16) (= (mod 512 tile_n) 0)) :named tile-n-divides))
(assert (! (<= (* (+ tile_m tile_n) 128 (ite double_buffer 2 1)) 49152) :named shared-memory))
