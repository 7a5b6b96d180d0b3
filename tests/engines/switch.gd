# Mixes an interactive stream into a file, switching its clip at given times. The first clip is the initial one.
extends SceneTree


func _init() -> void:
	var given := OS.get_cmdline_user_args()
	var stream: AudioStreamInteractive = load(given[0])
	var switches: Array = JSON.parse_string(given[1])
	var names := range(stream.clip_count).map(func(clip: int) -> String: return stream.get_clip_name(clip))
	stream.initial_clip = names.find(switches.pop_front()[1])
	var playback := stream.instantiate_playback()
	playback.start()
	var file := FileAccess.open(given[2], FileAccess.WRITE)
	for due: Array in switches:
		while file.get_position() / 8.0 < due[0] * AudioServer.get_mix_rate():
			file.store_buffer(playback.mix_audio(1.0, 512).to_byte_array())
		playback.switch_to_clip_by_name(due[1])
	quit()
