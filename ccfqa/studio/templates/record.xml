{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
<Markdown value="$recorder"/>
{{ parts.page() }}
<View style="display: none">
<Choices name="unused" toName="page"><Choice value="unused" hotkey="ctrl+shift+f12"/></Choices>
</View>
</View>
