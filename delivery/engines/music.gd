extends Node
## Plays the music in this folder. For Godot 4.4 or later.
##
## Add this file under Project Settings > Globals > Autoload, as Music. Then, from any script:
## [codeblock]
## Music.play("town")        # a track's id. A change waits for the next bar
## Music.set_intensity(0.3)  # from 0, the calm layer, to 1, the full mix
## Music.stinger("victory")  # once, over ducked music
## Music.finish()            # on the ending, when the loop next comes round
## Music.stop()
## [/codeblock]
## It plays on the bus named Music, if there is one.

## Emitted when the music has played to its end, as it does after [method finish].
signal finished

const FADE_OUT_S := 0.25
const CROSSFADE_S := 2.0
const SPLICE_S := 0.01
const BLEND_S := 0.5
const DUCK_S := 0.15
const DUCKED := 0.3
# A change is handed to the mixer this long before it is due. Until then it can be called off.
const NOTICE_S := 0.25
const FINISH := "<finish>"

var _tracks := {}
var _current: Voice
var _voices: Array[Voice] = []
var _next := ""
var _intensity := 1.0
var _stems := {}
var _duck := 1.0
var _stinger := Player.new()


class Player extends AudioStreamPlayer:
	func _init() -> void:
		bus = &"Music"
		# Web exports would play samples, which ignore loop_offset and cannot be interactive.
		playback_type = AudioServer.PLAYBACK_TYPE_STREAM


## A clip whose position can be read, and which ends where it is told to.
## Godot itself counts bars from a file's first frame, which is wrong after an intro.
class Clip extends AudioStream:
	var playback: AudioStreamPlayback
	var end_s := 0.0

	func _init(source: AudioStream = null) -> void:
		playback = (source if source else AudioStreamPolyphonic.new()).instantiate_playback()
		playback.start()

	func _instantiate_playback() -> AudioStreamPlayback:
		return playback

	func _get_length() -> float:
		return end_s


## One playing of one track. The mixer times its start and its end, since _process cannot.
class Voice extends Player:
	enum { WAIT, MUSIC, SILENCE, ENDING }
	var id: String
	var track: Dictionary
	var layers: Array[AudioStreamSynchronized] = []
	var clips: Array[Clip] = []

	func _init(track_id: String, facts: Dictionary) -> void:
		super()
		id = track_id
		track = facts
		for index: int in track.music.stream_count:
			_guard(track.music.get_sync_stream(index) as AudioStreamWAV)
		layers.append(track.music.duplicate())
		if track.ending:
			layers.append(track.ending.duplicate())
		stream = AudioStreamInteractive.new()
		for source in [null, layers[0], null] + layers.slice(1):
			clips.append(Clip.new(source))
			stream.clip_count = clips.size()
			stream.set_clip_stream(clips.size() - 1, clips[-1])

	func begin(wait_s: float, fade_s: float) -> void:
		clips[WAIT].end_s = wait_s
		stream.set_clip_auto_advance(WAIT, AudioStreamInteractive.AUTO_ADVANCE_ENABLED)
		stream.set_clip_auto_advance_next_clip(WAIT, MUSIC)
		_link(WAIT, MUSIC, fade_s)
		play()

	func leave(to: int, wait_s: float, fade_s: float) -> void:
		clips[MUSIC].end_s = _position() + wait_s
		_link(MUSIC, to, fade_s)
		get_stream_playback().switch_to_clip(to)

	func clip() -> int:
		return get_stream_playback().get_current_clip_index()

	func is_over() -> bool:
		return not clips[ENDING if clip() == ENDING else MUSIC].playback.is_playing()

	func seconds_to_bar() -> float:
		return fposmod(track.loop_start_s - _position(), track.bar_s) if track.bar_s else 0.0

	func seconds_to_wrap() -> float:
		return track.loop_start_s + track.loop_s - _position()

	# Godot plays the frame after a WAV's loop in place of its first, so it must be a copy of that one.
	func _guard(wav: AudioStreamWAV) -> void:
		var frame_bytes := 4 if wav and wav.stereo else 2
		if wav and wav.data.size() == wav.loop_end * frame_bytes:
			wav.data += wav.data.slice(0, frame_bytes)

	func _position() -> float:
		return clips[MUSIC].playback.get_playback_position()

	func _link(from: int, to: int, fade_s: float) -> void:
		var fade := AudioStreamInteractive.FADE_CROSS if fade_s else AudioStreamInteractive.FADE_DISABLED
		var at_end := AudioStreamInteractive.TRANSITION_FROM_TIME_END
		stream.add_transition(from, to, at_end, AudioStreamInteractive.TRANSITION_TO_TIME_START, fade, fade_s)


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	add_child(_stinger)
	var file := "music.tres"
	while file:
		var score := load(get_script().resource_path.get_base_dir().path_join(file))
		_tracks.merge(score.get_meta("tracks"))
		file = score.get_meta("more")


## Plays a track from its intro, on the next bar of the one that is playing.
func play(id: String) -> void:
	if _knows(id):
		_next = "" if _current and _current.id == id else id


## Blends from the calm layer, at 0, to the full mix, at 1. A track with no calm layer stays as it is.
func set_intensity(intensity: float) -> void:
	_intensity = clampf(intensity, 0.0, 1.0)


## Sets a stem's level from 0 to 1, in every track that has a stem of that name.
func set_stem(stem: String, level: float) -> void:
	_stems[stem] = clampf(level, 0.0, 1.0)


## Plays a stinger at once, and turns the music down until it is over.
func stinger(id: String) -> void:
	if _knows(id):
		_stinger.stream = _tracks[id].music
		_stinger.play()


## Plays the ending in place of the next repeat. A track with no ending fades out from its next bar.
func finish() -> void:
	_next = FINISH if _current else ""


## Fades everything out now.
func stop() -> void:
	_next = ""
	_current = null
	_fade_all()
	_fade_and_free(_stinger)
	_stinger = Player.new()
	add_child(_stinger)


func _process(delta: float) -> void:
	if _next and not (_current and _current.clip() < Voice.MUSIC):
		# While the mixer waits, both tracks are timed from the same frame.
		AudioServer.lock()
		_change_if_due()
		AudioServer.unlock()
	_duck = move_toward(_duck, DUCKED if _stinger.playing else 1.0, delta / DUCK_S)
	for voice: Voice in _voices.duplicate():
		voice.volume_linear = _duck
		_blend(voice, delta / BLEND_S)
		if voice.is_over():
			_voices.erase(voice)
			voice.queue_free()
			if voice == _current:
				_current = null
			if _voices.is_empty() and not _next:
				finished.emit()


func _change_if_due() -> void:
	var old := _current
	var to_ending: bool = _next == FINISH and old and old.track.ending
	var wait_s := old.seconds_to_wrap() if to_ending else old.seconds_to_bar() if old else 0.0
	if wait_s > NOTICE_S:
		return
	var crossfade_s := CROSSFADE_S if old and not old.track.bar_s else 0.0
	if to_ending:
		old.leave(Voice.ENDING, wait_s, SPLICE_S)
	elif old:
		old.leave(Voice.SILENCE, wait_s, CROSSFADE_S if _next == FINISH else maxf(crossfade_s, FADE_OUT_S))
	else:
		_fade_all()
	_current = null if _next == FINISH else Voice.new(_next, _tracks[_next])
	_next = ""
	if _current:
		_voices.append(_current)
		add_child(_current)
		_current.volume_linear = _duck
		_blend(_current, 1.0)
		_current.begin(wait_s, crossfade_s)


func _fade_all() -> void:
	while _voices:
		_fade_and_free(_voices.pop_back())


func _fade_and_free(player: Player) -> void:
	var fade := player.create_tween().set_ignore_time_scale()
	fade.tween_property(player, "volume_linear", 0.0, FADE_OUT_S)
	fade.tween_callback(player.queue_free)


# The layers share their waveform, so gains that add up to 1 keep the level. Stems stand in for the mix.
func _blend(voice: Voice, most: float) -> void:
	var names: Array = voice.track.layers
	var intensity := _intensity if "calm" in names else 1.0
	var uses_stems := names.any(func(layer: String) -> bool: return _stems.get(layer, 1.0) < 1.0)
	for index in names.size():
		var gain: float = intensity * _stems.get(names[index], 1.0) * float(uses_stems == (index > 0))
		if names[index] == "calm":
			gain = 1.0 - intensity
		for layers in voice.layers:
			var now := db_to_linear(layers.get_sync_stream_volume(index))
			layers.set_sync_stream_volume(index, linear_to_db(move_toward(now, gain, most)))


func _knows(id: String) -> bool:
	if id not in _tracks:
		push_error("Music: there is no track '%s'. There are: %s" % [id, ", ".join(_tracks.keys())])
	return id in _tracks
